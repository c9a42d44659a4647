"""MaskSketch (Bashkirova et al., CVPR 2023): MaskGIT decoding, steered by the attention maps of a sketch."""
