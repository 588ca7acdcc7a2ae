"""`python -m apps.training JOB LEASE FILE` runs a training's next stage, and leaves the cause of a failure in FILE."""

import os
import sys
import uuid
from pathlib import Path
from threading import Thread

import django


def end_with_the_job() -> None:
    """The job holds standard input open, so it closes even if the job's worker is killed."""
    os.read(0, 1)
    os._exit(1)


def main(job_id: str, token: str, cause_file: str) -> None:
    Thread(target=end_with_the_job, daemon=True).start()
    django.setup()
    from apps.projects.leases import Lease, cause_of
    from apps.training.program import Program

    try:
        Program(Lease(int(job_id), uuid.UUID(token))).run()
    except Exception as error:
        with Path(cause_file).open("r+", encoding="utf-8") as file:
            if not file.read().strip():  # With several devices, the others fail because the first did.
                file.seek(0)
                file.write(cause_of(error)[:900])
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
