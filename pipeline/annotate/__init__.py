"""Running text to a row of predictors for each word."""
