// The index holds the paper's parts by their full names, such as "theorem 4.5". This
// finds such a name in a query, however it is abbreviated: "Thm. 4.5", "§6" or "eq (9)".
{
  const SPELLINGS = {
    appendix: "appendix|appendices|appx|app",
    assumption: "assumption|assump|assum|asm|ass",
    corollary: "corollary|corol|corr|cor",
    definition: "definition|defn|def",
    equation: "equation|eqn|eq",
    figure: "figure|fig",
    lemma: "lemma|lem",
    "problem set": "problem[ -]?set|pset",
    proposition: "proposition|prop",
    remark: "remark|rmk|rem",
    result: "result",
    section: "section|sect|sec|§+",
    table: "table|tbl|tab",
    theorem: "theorem|theo|thm|th",
  };
  // A letter, as in "appendix B", must stand apart. A panel, as in "Fig. 2a", is dropped.
  const NUMBER = String.raw`\(?(\d+(?:\.\d+)?|\b[a-d](?:\.?\d+)?\b)[a-d]?\)?(?!\w)`;
  const parse = Search._parseQuery;

  Search._parseQuery = (query) => {
    for (const [kind, spellings] of Object.entries(SPELLINGS)) {
      const mention = new RegExp(`(?<!\\w)(?:${spellings})s?\\.?\\s*${NUMBER}`, "i");
      const number = query.match(mention)?.[1].replace(/^([a-d])(\d)/i, "$1.$2");
      if (!number) continue;
      const name = kind === "equation" ? `${kind} (${number})` : `${kind} ${number}`;
      // The name is looked up in the index, and all the words in the pages' text.
      return [name, ...parse(query.replace(mention, name)).slice(1)];
    }
    return parse(query);
  };
}
