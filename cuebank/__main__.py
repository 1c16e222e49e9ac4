from cuebank.jobs.cli import main

main()
