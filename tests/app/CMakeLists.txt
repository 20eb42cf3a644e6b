tercet_add_folders()
