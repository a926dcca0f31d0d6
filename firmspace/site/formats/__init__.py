"""Django's English is American. The pages write days as Britain does, and so does the admin."""
