"""The first stage: tune an SVM or take the user's, and read it as a Model."""
