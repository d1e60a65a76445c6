import { t } from "./strings.js";

export const API = "/api/v1/";
// The server takes our cookie for a write only with X-Requested-With, which another site cannot send.
export const HEADERS = { "X-Requested-With": "BuddyBird", "Accept-Language": document.documentElement.lang };

export class ApiError extends Error {
  /** `status` is 0 when no answer came. `problem` is the API's error, which a proxy's page is not. */
  constructor(status, problem, retryAfter) {
    super(problem?.message ?? t("BuddyBird is out of reach. Check the connection, and try again."));
    this.status = status;
    this.code = problem?.code ?? "unreachable";
    this.fields = problem?.fields ?? {};
    this.retryAfter = Number(retryAfter) || 0;
  }
}

/** Gives the answer's JSON, or null for a 204. `body` is an object or a FormData. */
export async function api(method, path, body, { token, signal } = {}) {
  const headers = { ...HEADERS, ...(token && { Authorization: `Bearer ${token}` }) };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(API + path, { method, headers, body, signal }).catch(() => null);
  if (!response) throw new ApiError(0);
  if (response.status === 204) return null;
  const answer = await response.json().catch(() => null);
  if (!response.ok || !answer) throw new ApiError(response.ok ? 0 : response.status, answer, response.headers.get("Retry-After"));
  return answer;
}

export function formData(fields) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) data.append(name, value);
  return data;
}
