tercet_part(prediction)
target_compile_options(tercet_prediction PRIVATE -O1)  # The time goes to the models.
