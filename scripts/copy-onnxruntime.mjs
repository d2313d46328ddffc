// onnxruntime-web unpacks to over 140 MB, of which the embedding model needs two files. The package ships those alone.
import { cpSync } from "node:fs";

const source = new URL(import.meta.resolve("onnxruntime-web/ort-wasm-simd-threaded.wasm"));
const destination = new URL("../dist/onnxruntime/", import.meta.url);

for (const name of ["ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"]) {
  cpSync(new URL(name, source), new URL(name, destination));
}
// Its package holds no licence file.
cpSync(new URL("onnxruntime-license.txt", import.meta.url), new URL("LICENSE", destination));
