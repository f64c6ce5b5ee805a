// Loads the part that the build has cut from a module, for the page and for the worker alike.

{
  /** @type {WebAssembly.Module | undefined} */
  let compiled;
  /** @type {WebAssembly.Instance | undefined} */
  let joined;

  const rest = {
    /** Where it is. The importer sets this. */
    url: "",

    /** Fetches it ahead of the first call. */
    async load() {
      const response = await fetch(rest.url);
      if (!response.ok) throw new Error(`${rest.url} could not be downloaded`);
      compiled = await WebAssembly.compile(await response.arrayBuffer());
    },

    /**
     * The main module imports one of these for each function that is missing, by its place in a table.
     * @param {() => WebAssembly.Exports} exports
     */
    placeholders(exports) {
      const standIn = (/** @type {number} */ index) => (/** @type {unknown[]} */ ...values) => {
        joined ??= new WebAssembly.Instance(compiled ?? compileNow(), { primary: exports() });
        const table = Object.values(exports()).findLast((it) => it instanceof WebAssembly.Table);
        return table?.get(index)(...values);
      };
      return new Proxy({}, { get: (_, index) => standIn(Number(index)) });
    },
  };

  /** Rust is in the middle of a call, so this must block. A page may do that only for text. */
  const compileNow = () => {
    const request = new XMLHttpRequest();
    request.open("GET", rest.url, false);
    request.overrideMimeType("text/plain; charset=x-user-defined");
    request.send();
    if (request.status !== 200) throw new Error(`${rest.url} could not be downloaded`);

    const text = request.responseText;
    return new WebAssembly.Module(new Uint8Array(text.length).map((_, at) => text.charCodeAt(at)));
  };

  Object.assign(self, { rest });
}
