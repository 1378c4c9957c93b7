"""A model as one ONNX graph, from its raw columns to its prediction."""
