"""The statistical models of a study's answers: estimates, contrasts and tests."""
