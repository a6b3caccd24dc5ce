"""A real Slurm with two nodes on this machine. It needs root.

It lives in a network namespace that has only loopback, so nothing outside can reach it and its nodes
really are offline. Commands of the same names, first on PATH, enter that namespace.
"""

import os
import secrets
import shutil
import socket
import stat
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.loopback import until

CONFIG = """\
ClusterName=tests
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.sock
StateSaveLocation={home}/state
SlurmctldPidFile={home}/controller.pid
SlurmdSpoolDir={home}/spool-%n
SlurmdPidFile={home}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
GresTypes=gpu
NodeName=DEFAULT CPUs=8 RealMemory=64000 Gres=gpu:2
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port=17001
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port=17002
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP GraceTime=60
PartitionName=urgent Nodes=ALL MaxTime=INFINITE State=UP PriorityTier=2
PartitionName=closed Nodes=ALL MaxTime=INFINITE State=DOWN
"""


def call(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout.strip()


def job(number):
    """The fields of `scontrol show job` that hold no spaces."""
    return dict(word.split("=", 1) for word in call("scontrol", "show", "job", number).split() if "=" in word)


def processes_of(number):
    """By rank, those of one job of this cluster."""
    found = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            own = process.environ()
            if (own.get("SLURM_CONF"), own.get("SLURM_JOB_ID")) == (os.environ["SLURM_CONF"], str(number)):
                found.setdefault(own.get("RANK"), process)
    return found


@contextmanager
def running(home, patch):
    assert os.geteuid() == 0, "Slurm's daemons need root"
    _configure(home)
    patch.setenv("SLURM_CONF", str(home / "slurm.conf"))
    patch.setenv("GLOO_SOCKET_IFNAME", "lo")
    with ExitStack() as stack:

        def start(*command):
            log = stack.enter_context((home / "daemons.log").open("a"))
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(process.terminate)
            return process

        holder = start("unshare", "--net", "sleep", "infinity")
        until(lambda: psutil.Process(holder.pid).name() == "sleep")
        inside = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
        call(*inside, "ip", "link", "set", "lo", "up")
        call(*inside, "ip", "address", "add", "127.0.0.2/8", "dev", "lo")  # Or name look-ups fail.
        for name in ("sbatch", "squeue", "scontrol", "scancel", "sinfo"):
            (entry := home / "bin" / name).write_text(
                f'#!/bin/sh\nexec {" ".join(inside)} {shutil.which(name)} "$@"\n'
            )
            entry.chmod(0o755)
        patch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}:/usr/sbin")

        files = {
            "socket": "munge.sock",
            "key-file": "munge.key",
            "pid-file": "munge.pid",
            "seed-file": "seed",
        }
        start("munged", "--foreground", "--force", *(f"--{key}={home / name}" for key, name in files.items()))
        until((home / "munge.sock").exists)
        start(*inside, "slurmctld", "-D")
        for node in ("n1", "n2"):
            start(*inside, "slurmd", "-D", "-N", node)
        until(lambda: call("sinfo", "--noheader", "--partition=main", "--format=%D %T") == "2 idle", 60)
        try:
            yield
        finally:
            call("scancel", "--user=root")
            until(lambda: not call("squeue", "--noheader"))


def _configure(home):
    for folder in ("bin", "state", "spool-n1", "spool-n2"):
        (home / folder).mkdir()
    (home / "slurm.conf").write_text(CONFIG.format(home=home, host=socket.gethostname().partition(".")[0]))
    (home / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    for number in range(2):  # Slurm wants a device for each GPU. These are /dev/null.
        os.mknod(home / f"gpu{number}", stat.S_IFCHR | 0o600, os.makedev(1, 3))
    (home / "gres.conf").write_text(f"Name=gpu File={home}/gpu[0-1]\n")
    (home / "munge.key").touch(0o600)
    (home / "munge.key").write_bytes(secrets.token_bytes(128))
