from noctule.cli.main import main

main()
