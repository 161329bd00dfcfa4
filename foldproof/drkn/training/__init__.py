"""The later stages: convert the SVM, certify that start, refit it and descend."""
