tercet_part(app)
target_compile_options(tercet_app PRIVATE -O1)  # The time goes to the layers below.
