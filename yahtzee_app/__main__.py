from yahtzee_app.main import main

main()
