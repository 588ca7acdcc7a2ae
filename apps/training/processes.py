"""Running the training program. In a process of its own it can use several GPUs, and run out of memory alone."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from django.conf import settings
from filelock import FileLock

from apps.errors import UserError
from apps.projects.leases import OUT_OF_MEMORY, Lease
from apps.projects.models import Job
from apps.training.models import Training

KEPT = "The last checkpoint is kept, and trying again goes on from there."
QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "TRL_EXPERIMENTAL_SILENCE": "1",
    "TRANSFORMERS_VERBOSITY": "error",
}


def one_gpu() -> dict[str, str]:
    """The environment that hides the others. Transformers' trainer would take all that it sees, from the first."""
    kind, _, place = settings.DEVICE.partition(":")
    if kind not in ("", "cuda"):
        return {}
    number, visible = int(place or 0), os.environ.get("CUDA_VISIBLE_DEVICES")
    chosen = str(number) if visible is None else visible.split(",")[number]
    return {"CUDA_VISIBLE_DEVICES": chosen, "HEDGELAB_DEVICE": kind}


def run_program(training: Training, lease: Lease) -> None:
    training.folder.mkdir(parents=True, exist_ok=True)
    cause, log = training.folder / "cause", training.folder / "log"
    cause.write_text(" " * 4000)  # Now, since a full disk would have no room for it.
    launcher = ["torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    launcher += [f"--nproc-per-node={training.recipe.devices}", "-m"]
    module = [*launcher * (training.recipe.devices > 1), "apps.training"]
    site = {"HEDGELAB_HOME": str(settings.HOME), "DJANGO_SETTINGS_MODULE": "config.settings"}
    site |= one_gpu() if training.recipe.devices == 1 else {}
    with FileLock(training.folder / "lock"), log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", *module, str(lease.job_id), str(lease.token), cause],
            cwd=training.folder,
            env=os.environ | QUIET | site,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            while process.poll() is None:
                lease.checkpoint()
                lease.on_progress(*Job.objects.values_list("stage", "done", "total", "unit").get(pk=lease.job_id))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
        finally:
            process.communicate()
    if process.returncode:
        tail = log.read_text(errors="replace")[-2000:]
        was_killed = process.returncode == -signal.SIGKILL or "SIGKILL" in tail
        told = cause.read_text("utf-8", "replace").strip() or (
            f"The system killed the training. {OUT_OF_MEMORY}" if was_killed else f"The training crashed. See {log}."
        )
        advice = " Or start again with fewer completions in one pass, or a smaller model." * (OUT_OF_MEMORY in told)
        raise UserError(f"{told} {KEPT}{advice}")
