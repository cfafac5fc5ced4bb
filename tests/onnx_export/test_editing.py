import numpy as np
import onnx
import onnxruntime

from weam_tf.inference.export.onnx_editing import merge_additions

ADDITIONS = """
<ir_version: 8, opset_import: ["" : 18]>
sums (float[2] x) => (float[2] chained, float[2] shared, float[2] after_shared)
<float[2] a = {1, 2}, float[1] b = {10}, float[2] c = {100, 200}>
{
    first = Add(x, a)
    second = Add(first, b)
    chained = Add(second, c)
    shared = Add(x, b)
    after_shared = Add(shared, b)
}
"""


def test_merged_additions_give_the_same_sums_with_one_node_each():
    model = onnx.parser.parse_model(ADDITIONS)
    merge_additions(model.graph)
    assert len(model.graph.node) == len(model.graph.initializer) == 3
    session = onnxruntime.InferenceSession(model.SerializeToString())
    sums = session.run(None, {"x": np.float32([0.5, -1])})
    assert [x.tolist() for x in sums] == [[111.5, 211], [10.5, 9], [20.5, 19]]
