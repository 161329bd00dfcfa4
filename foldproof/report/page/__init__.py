"""The report: `studies` measure, `contents` and `cards` say, `document` writes it all."""
