import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";

/**
 * Below the range that the system hands out, so that no other test is given it while it stands unused. So is the
 * port 10,000 above it, on which a Redis cluster also listens.
 */
export async function freePort() {
  const port = randomInt(12_000, 22_000);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if (error.code === "EADDRINUSE") return freePort();
    throw error;
  }
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Starts a Redis of our own on a free loopback port. It saves into `folder` only when told to. */
export async function startRedis(program, folder, extraArgs = []) {
  const port = await freePort();
  const args = ["--bind", "127.0.0.1", "--port", String(port), "--dir", folder, "--save", "", ...extraArgs];
  let child: ReturnType<typeof spawn>;
  const start = () =>
    new Promise((resolve, reject) => {
      child = spawn(program, args, { stdio: ["ignore", "pipe", "inherit"] });
      let log = "";
      child.stdout.on("data", (text) => {
        log += text;
        if (/ready to accept connections/i.test(log)) resolve(undefined);
      });
      child.once("exit", () => reject(new Error(`Redis did not start:\n${log}`)));
    });
  const kill = async () => {
    if (child.kill("SIGKILL")) await once(child, "exit");
  };
  await start();
  return { url: `redis://127.0.0.1:${port}`, port, start, kill };
}
