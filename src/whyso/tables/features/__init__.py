"""From columns to the matrix that learners take, and back to the words of a reason."""
