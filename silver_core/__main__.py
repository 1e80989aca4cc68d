import os

from silver_core.cli import main

if __name__ == "__main__":
    if "SILVER_JOB" in os.environ:
        from silver_core.jobs import run_as_job

        run_as_job(main)
    else:
        main()
