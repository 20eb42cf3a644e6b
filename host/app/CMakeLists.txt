tercet_part(app AS_ONE)  # Each folder would compile the same JSON templates.
target_compile_options(tercet_app PRIVATE -O1)  # The time goes to the layers below.
