// The baseline of bench/proxy-cpu.ts: it parses each request and each event, forwards them, and guards nothing.
import { createServer, request } from "node:http";
import { createParser } from "eventsource-parser";

const upstream = `${process.argv[2]}/chat/completions`;
const server = createServer(async (incoming, response) => {
  const chunks = [];
  for await (const chunk of incoming) chunks.push(chunk);
  const body = Buffer.concat(chunks);
  JSON.parse(body.toString());
  request(upstream, { method: "POST", headers: incoming.headers }, (answer) => {
    let output = "";
    const parser = createParser({
      onEvent({ data }) {
        if (data !== "[DONE]") JSON.parse(data);
        output += `data: ${data}\n\n`;
      },
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    answer.setEncoding("utf8").on("end", () => response.end());
    answer.on("data", (text) => {
      parser.feed(text);
      response.write(output);
      output = "";
    });
  }).end(body);
});
server.listen(0, "127.0.0.1", () => console.error(`Listening at http://127.0.0.1:${server.address().port}/v1`));
