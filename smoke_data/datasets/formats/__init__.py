"""Other tools' label formats, one module each. Readers give `Labels`; writers take a dataset that is being released."""
