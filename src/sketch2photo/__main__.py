from sketch2photo.cli import main

main()
