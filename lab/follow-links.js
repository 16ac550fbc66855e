// Makes a link such as "proof.ipynb#thm-finite" land on its section or theorem.
// JupyterLab looks for the place before MyST has drawn the page, and finds nothing.
(() => {
  const PATIENCE_MS = 30000;
  const SETTLED_MS = 1500;
  const READER_EVENTS = ["wheel", "pointerdown", "keydown"];

  // The page above the target grows as it is drawn, so keep the target at the top
  // until that ends, or until the reader takes over.
  function holdInView(findTarget) {
    let deadline = Date.now() + PATIENCE_MS;
    const reader = new AbortController();
    for (const name of READER_EVENTS) {
      addEventListener(name, () => reader.abort(), { capture: true, signal: reader.signal });
    }
    let lastTop;
    const timer = setInterval(() => {
      if (reader.signal.aborted || Date.now() > deadline) {
        clearInterval(timer);
        reader.abort();
        return;
      }
      const target = findTarget();
      if (target && target.getBoundingClientRect().top !== lastTop) {
        target.scrollIntoView();
        lastTop = target.getBoundingClientRect().top;
        deadline = Date.now() + SETTLED_MS;
      }
    }, 100);
  }

  function activate(app) {
    app.commands.commandExecuted.connect((_, { id, args }) => {
      if (id === "rendermime:handle-local-link" && args.id) {
        holdInView(() => {
          const page = app.shell.currentWidget;
          const isOpen = page?.context?.path === args.path;
          return isOpen && page.node.querySelector(`[id="${CSS.escape(args.id.slice(1))}"]`);
        });
      }
    });
  }

  // This is the form in which JupyterLab loads a built extension, so none needs building.
  const plugin = { id: "werm-lab:follow-links", autoStart: true, activate };
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["werm-lab"] = { init() {}, get: async () => () => plugin };
})();
