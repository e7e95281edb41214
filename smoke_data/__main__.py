from smoke_data.cli import main

main(prog_name="smoke-data")
