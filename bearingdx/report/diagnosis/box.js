// The front end of box.py: a form that sends its files in pieces, and shows the kernel's report.
const PIECE_BYTES = 512 * 1024; // Colab is reported to drop messages from 1 MB.

const FORM = `
  <style>
    .bdx-upload { color: var(--jp-content-font-color1, inherit) }
    .bdx-upload fieldset { border: 0; margin: 0; padding: 0; min-width: 0 }
    .bdx-upload label { display: flex; flex-wrap: wrap; align-items: center; margin: .3em 0 }
    .bdx-upload label span { width: 10em }
    .bdx-upload label input { width: 20em; max-width: 100% }
    .bdx-upload [type=text] { color: inherit; background: none; border: 1px solid #888; padding: .3em }
    .bdx-upload button { padding: .4em 1.2em }
    .bdx-upload [role=status] { white-space: pre-line; overflow-wrap: anywhere }
    .bdx-upload a { color: var(--jp-content-link-color, LinkText); text-decoration: underline }
    .bdx-upload iframe { width: 100%; height: 640px; border: 1px solid #8885; box-sizing: border-box }
  </style>
  <!-- The attribute keeps JupyterLab from taking keys in the form as its shortcuts. -->
  <form class="bdx-upload" data-lm-suppress-shortcuts="true">
    <fieldset>
      <label><span>Recordings</span><input type="file" multiple></label>
      <label><span>Baseline (optional)</span><input type="file" multiple></label>
      <button>Diagnose</button>
    </fieldset>
    <p role="status"></p>
    <div class="result"></div>
  </form>`;

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Sends a request, and waits for the kernel's reply to it.
function ask(line, request, buffers = []) {
  const id = Math.random();
  return new Promise((resolve, reject) => {
    const listen = (reply) => {
      if (reply.id !== id) return;
      line.off("msg:custom", listen);
      if (reply.error) reject(new Error(reply.error));
      else resolve(reply);
    };
    line.on("msg:custom", listen);
    line.send({ id, ...request }, undefined, buffers);
  });
}

async function diagnose(line, files, fields, say) {
  say("Waiting for the kernel…");
  await ask(line, { fields, sizes: files.map(([name, file]) => [name, file.size]) });
  for (const [name, file] of files) {
    for (let start = 0; start < file.size; start += PIECE_BYTES) {
      say(`Sending ${file.name}: ${Math.round((100 * start) / file.size)}%`);
      const piece = await file.slice(start, start + PIECE_BYTES).arrayBuffer();
      await ask(line, { piece_of: name }, [piece]);
    }
  }
  say("Diagnosing…");
  return (await ask(line, { finished: true })).report;
}

export default {
  async render({ model, el }) {
    const line = await model.widget_manager.get_model(model.get("_line_id"));
    el.innerHTML = FORM;
    const form = el.querySelector("form");
    const inputs = el.querySelector("fieldset");
    const result = el.querySelector(".result");
    const say = (text) => (el.querySelector("[role=status]").textContent = text);
    for (const [name, [text, placeholder]] of Object.entries(model.get("_fields"))) {
      const label = make("label");
      label.append(make("span", { textContent: text }), make("input", { type: "text", name, placeholder }));
      el.querySelector("button").before(label);
    }

    // A report never stays beside files or fields that it was not made from.
    const clear = () => {
      URL.revokeObjectURL(result.querySelector("a")?.href ?? "");
      result.replaceChildren();
      say("");
    };
    form.addEventListener("input", clear);
    // JupyterLab cancels the event by which Enter in a field would submit a form.
    form.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.target.type !== "text") return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      clear();
      const [now, sound] = [...el.querySelectorAll("[type=file]")].map((input) => [...input.files]);
      const files = [...now.map((f) => [f.name, f]), ...sound.map((f) => [`baseline/${f.name}`, f])];
      const fields = Object.fromEntries(new FormData(form));
      inputs.disabled = true;
      try {
        const report = await diagnose(line, files, fields, say);
        const href = URL.createObjectURL(new Blob([report], { type: "text/html" }));
        result.append(
          make("a", { href, download: "diagnosis.html", textContent: "Save the report" }),
          make("iframe", { title: "Diagnosis report", srcdoc: report }),
        );
        say("Done.");
      } catch (error) {
        say(error.message);
      } finally {
        inputs.disabled = false;
      }
    });
  },
};
