// Requests and time. A browser opens six connections to a host, and queues the rest. So requests that
// wait for the model are kept to three, and a call for help or a look for alerts always gets through.
import { api } from "./api.js";

const MOST_WAITING = 3;
const waiting = new Set();

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// For a request that needs no model. It fails as `offline` where the network swallows it.
export const promptly = (method, path, body) => api(method, path, body, AbortSignal.timeout(15000));

// For a request that may wait for the model. The oldest is given up, and the server still finishes it.
export function patiently(method, path, body) {
  const own = new AbortController();
  waiting.add(own);
  for (const old of [...waiting].slice(0, -MOST_WAITING)) old.abort();
  return api(method, path, body, own.signal).finally(() => waiting.delete(own));
}
