from pagebind.cli import main

main()
