// Follows figures.js, as the front end of controls.live.
export default {
  async render({ model, el }) {
    const feed = await model.widget_manager.get_model(model.get("feed_id"));
    const current = () => JSON.parse(feed.get("value"));
    el.classList.add("bdx");
    el.innerHTML = model.get("frame");
    const redraw = bdxPanels(el, current);

    // Any plain figure loads plotly.js. If none has, the kernel sends it, so no notebook stores it.
    const LOOK_AGAIN_MS = 50;
    let hasAsked = false;
    function drawWhenAble() {
      if (window.Plotly || current().every(bdxIsHtml)) return redraw();
      if (!hasAsked) feed.send("plotly");
      hasAsked = true;
      return setTimeout(drawWhenAble, LOOK_AGAIN_MS);
    }
    feed.on("msg:custom", (script) => window.Plotly || new Function("define", script)());
    feed.on("change:value", drawWhenAble);
    drawWhenAble();
  },
};
