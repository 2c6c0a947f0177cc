"""Training and assessing models from a form: what was asked, and how a stopped run goes on."""
