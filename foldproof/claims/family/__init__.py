"""The one family of networks behind a claim, from which its proof and its instances come."""
