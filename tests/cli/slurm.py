"""A one-node Slurm cluster in a folder.

It has a network namespace of its own, with loopback alone: some of Slurm's ports always listen on every interface.
Its folder is /etc/slurm for its own processes only, since the executor plugin drops SLURM_CONF before it calls srun.
"""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

CONFIG = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
MessageTimeout=60
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
GresTypes=gpu
# The node claims what the profile asks for. Its GPUs are only counted.
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=256000 Gres=gpu:2
PartitionName=main Nodes=localhost Default=YES State=UP
"""
NAMESPACES = ["--net", "--uts", "--mount"]
# The C library resolves no IPv4 name while 127.0.0.1 is the only address.
HOLD = """
hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo
mount --bind "$0" /etc/slurm
echo ready
exec cat
"""


def wait_for(find, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"no {what} after {seconds} s"
        time.sleep(0.1)
    return found


class Cluster(contextlib.ExitStack):
    """Leaving it stops everything that it started."""

    def boot(self, folder):
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "slurm.conf").write_text(CONFIG.format(folder=folder))
        (folder / "gres.conf").write_text("Name=gpu File=/dev/null\nName=gpu File=/dev/zero\n")
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)

        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.holder = self.enter_context(subprocess.Popen(["unshare", *NAMESPACES, "sh", "-ec", HOLD, folder], **pipes))
        assert self.holder.stdout.readline(), "the cluster needs root, for its namespaces"
        self.namespace = Path(f"/proc/{self.holder.pid}/ns/net").readlink()
        self.callback(self.kill_remains)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists, "munge socket", 60)
        self.start("slurmctld", "-D")
        self.start("slurmd", "-D")
        wait_for(lambda: self.ask("sinfo", "-h", "-o", "%T") == ["idle"], "idle node", 120)

    def popen(self, *words, **options):
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM", "SBATCH"))}
        command = ["nsenter", f"--target={self.holder.pid}", *NAMESPACES, *map(str, words)]
        return subprocess.Popen(command, env=environment, text=True, **options)

    def start(self, *words, **options):
        """Its output goes to the test's, which pytest shows on a failure."""
        process = self.popen(*words, **options)
        self.callback(stop, process)
        return process

    def ask(self, *words):
        return self.popen(*words, stdout=subprocess.PIPE).communicate(timeout=120)[0].splitlines()

    def processes(self):
        """The ids of all in the cluster's namespace: the daemons, and the jobs that they started."""
        found = []
        for link in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (link / "ns/net").readlink() == self.namespace:
                    found.append(int(link.name))
        return found

    def kill_remains(self):
        def none_left():
            remains = set(self.processes()) - {self.holder.pid}
            for process in remains:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            return not remains

        wait_for(none_left, "end to the cluster's processes", 60)


def stop(process):
    process.terminate()
    try:
        process.wait(20)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
