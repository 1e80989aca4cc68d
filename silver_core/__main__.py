from silver_core.jobs import run_as_job

if __name__ == "__main__":
    from silver_core.cli import main

    run_as_job(main)
