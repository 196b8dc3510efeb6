"""The ranks of a job, their collectives, and aborting the job when one of them fails."""

from mxdgl._comm.collectives import SINGLE_RANK, World, deserialize_error, serialize_error
from mxdgl._comm.launch import world
from mxdgl._comm.mpi import MAX_MESSAGE_BYTES, MpiWorld, in_messages, wait_until
