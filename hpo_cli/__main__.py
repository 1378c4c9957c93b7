from hpo_cli.cli.main import main

main()
