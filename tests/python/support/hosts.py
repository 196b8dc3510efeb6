"""Runs an MPI job on several hosts: network namespaces on a bridge, which reach nothing else.

    python -m support.hosts [--fault kill|cut --after FILE] HOSTS ARGUMENTS_OF_PYTHON...

A fault strikes the last host once FILE exists. The last line is JSON with the job's status, and the
seconds from the fault to its end.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SUBNET = "10.77.0"
# The first process of a namespace of processes takes all others with it when it ends.
ISOLATE = [
    "unshare",
    "--map-root-user",
    "--net",
    "--mount",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
]
# mpiexec calls this in place of ssh, with an option, the host and the command.
REMOTE_SHELL = """#!/bin/sh
host=$2; shift 2
exec ip netns exec "$host" unshare --uts sh -c "hostname $host && exec $*"
"""


def ip(command):
    return subprocess.run(
        ["ip", *command.split()], check=True, capture_output=True, text=True
    ).stdout


def make_hosts(count):
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
    for command in (
        "link add hub type bridge",
        f"addr add {SUBNET}.254/24 dev hub",
        "link set hub up",
        "link set lo up",
    ):
        ip(command)
    hosts = [f"{SUBNET}.{i + 1}" for i in range(count)]
    for i, host in enumerate(hosts):
        ip(f"netns add {host}")
        ip(f"link add port{i} type veth peer name eth0 netns {host}")
        ip(f"link set port{i} master hub up")
        for command in f"addr add {host}/24 dev eth0", "link set eth0 up", "link set lo up":
            ip(f"-netns {host} {command}")
    return hosts


def run(args, folder):
    hosts, shell = make_hosts(args.hosts), Path(folder, "shell")
    shell.write_text(REMOTE_SHELL)
    shell.chmod(0o755)
    launcher = [
        Path(sys.executable).with_name("mpiexec"),
        "-launcher",
        "ssh",
        "-launcher-exec",
        shell,
    ]
    launcher += ["-localhost", f"{SUBNET}.254", "-hosts", ",".join(hosts), "-n", str(len(hosts))]
    network = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "eth0"}
    command = [*launcher, sys.executable, *args.arguments]
    job = subprocess.Popen(command, env=os.environ | network, stdin=subprocess.DEVNULL)
    while args.fault and job.poll() is None and not args.after.exists():
        time.sleep(0.02)
    if args.fault == "cut":
        ip(f"link set port{len(hosts) - 1} down")
    for pid in ip(f"netns pids {hosts[-1]}").split() if args.fault == "kill" else ():
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
    start = time.monotonic()
    status = job.wait(args.timeout)
    print(f"\n{json.dumps({'status': status, 'seconds': round(time.monotonic() - start, 1)})}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fault", choices=["kill", "cut"])
    parser.add_argument("--after", type=Path)
    parser.add_argument("--timeout", type=float, default=1200)
    parser.add_argument("hosts", type=int)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if not os.getenv("MXDGL_HOSTS_ARE_ISOLATED"):
        os.environ["MXDGL_HOSTS_ARE_ISOLATED"] = "1"
        os.execvp(ISOLATE[0], [*ISOLATE, sys.executable, __file__, *sys.argv[1:]])
    with tempfile.TemporaryDirectory() as folder:
        run(args, folder)


if __name__ == "__main__":
    main()
