from gitralph.cli import main

main()
