"""Starts real MPI jobs that can reach nothing but loopback.

They use the MPICH beside this Python, or the Open MPI whose folder the variable OPEN_MPI names.
"""

import contextlib
import functools
import os
import signal
import subprocess
import sys
from pathlib import Path

from support.checks import child_environment

# mpiexec listens on every interface, whatever it is told. In this namespace there is only one.
_RAISE_LOOPBACK = 'ip link set lo up && exec "$@"'
NAMESPACE = ["unshare", "--map-root-user", "--net", "sh", "-c", _RAISE_LOOPBACK, "sh"]
MPIEXEC = Path(sys.executable).with_name("mpiexec")
LAUNCHER = [MPIEXEC, "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]
LOOPBACK = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo"}
TRANSPORTS = {"shared memory": {}, "tcp": {"MPIR_CVAR_NOLOCAL": "1"}}
if OPEN_MPI := os.getenv("OPEN_MPI"):
    LAUNCHER = [
        f"{OPEN_MPI}/bin/mpiexec",
        "--allow-run-as-root",
        "--oversubscribe",
        "--bind-to",
        "none",
    ]
    LOOPBACK = {
        "MPI4PY_LIBMPI": f"{OPEN_MPI}/lib/libmpi.so",
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl_tcp_if_include": "lo",
    }
    TRANSPORTS = {"shared memory": {"OMPI_MCA_btl": "self,sm"}, "tcp": {"OMPI_MCA_btl": "self,tcp"}}


@functools.cache
def isolation():
    with contextlib.suppress(OSError):
        if subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode == 0:
            return NAMESPACE
    return []


def run_job(ranks, *arguments, transport="shared memory", succeeds=True, timeout=240):
    """Runs Python with `arguments`. With no `ranks`, there is no launcher.

    With `succeeds=None` any status will do, and the output ends with it.
    """
    launcher = [*LAUNCHER, "-n", ranks] if ranks else []
    command = [*isolation(), *launcher, sys.executable, *arguments]
    environment = child_environment() | LOOPBACK | TRANSPORTS[transport]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        list(map(str, command)), env=environment, text=True, start_new_session=True, **pipes
    ) as job:
        try:
            output = job.communicate(timeout=timeout)[0]
        except subprocess.TimeoutExpired:
            os.killpg(job.pid, signal.SIGTERM)  # The launcher then ends its ranks.
            raise
    assert succeeds is None or (job.returncode == 0) == succeeds, output[-4000:]
    return output if succeeds is not None else f"{output}\nstatus {job.returncode}"
