from tfk8s_doctor.cli.main import main

main()
