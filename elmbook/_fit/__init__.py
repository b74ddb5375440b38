"""The steps of a fit: factorise the rows, choose α, and keep the readout."""
