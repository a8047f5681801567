/** Where a client's requests go, and who sends them. */
export class Endpoint {
  /** The headers of every request, by their names in lower case. */
  readonly identity: Record<string, string>;
  #base: string | undefined;

  constructor(
    readonly url: string,
    token: string,
    onBehalfOf: string | undefined,
  ) {
    this.identity = { authorization: headerText(`Bearer ${token}`) };
    if (typeof onBehalfOf === "string") this.identity["on-behalf-of"] = headerText(onBehalfOf);
  }

  /** The URL as `fetch` resolves it, without a final slash. It throws if there is no such URL. */
  get base(): string {
    return (this.#base ??= new Request(this.url.replace(/\/?$/, "/")).url.slice(0, -1));
  }
}

/** `fetch` trims a header and sends each of its characters as one byte, and the server reads UTF-8. */
function headerText(text: string): string {
  return String.fromCharCode(...new TextEncoder().encode(text.replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, "")));
}
