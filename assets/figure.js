// A Plotly figure with its exports.
//
// Plotly lays out its axes and labels anew at every redraw, which takes longer than the data do. So a figure
// may have a backdrop, with the axes and whatever else seldom changes, that is a plot of its own underneath.
window.thetalab = window.thetalab || {};

(function (thetalab) {
  const element = React.createElement;
  // The one graph configuration. Plotly's own toolbar has a button that sends the chart to its cloud.
  const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true, showTips: false };
  // A screen has 96 pixels an inch, so this gives 300 dpi at the size shown.
  thetalab.PRINT_SCALE = 3.125;
  const ignore = () => {};

  // Takes the figure as JSON, so that an unchanged one is not drawn again.
  const Plot = React.memo(({ json, className }) =>
    element(dash_core_components.Graph, {
      figure: JSON.parse(json),
      config: CONFIG,
      responsive: true,
      setProps: ignore,
      className,
    }),
  );

  thetalab.Figure = ({ figure, backdrop, print, name, label, size, children }) => {
    const holder = React.useRef(null);
    function save(format) {
      const { clientWidth: width, clientHeight: height } = holder.current;
      const whole = {
        data: [...(backdrop?.data ?? []), ...figure.data],
        layout: { ...(backdrop ?? figure).layout, ...print },
      };
      const scale = format === "png" ? thetalab.PRINT_SCALE : 1;
      Plotly.downloadImage(structuredClone(whole), { format, filename: name, width, height, scale });
    }
    const button = (format) =>
      element(
        "button",
        { className: "quiet", "aria-label": `Download ${label} as ${format}`, onClick: () => save(format.toLowerCase()) },
        format,
      );
    return element(
      "figure",
      { className: "figure" },
      element("figcaption", null, children, button("SVG"), button("PNG")),
      element(
        "div",
        { className: "plot", ref: holder, role: "img", "aria-label": label, style: size },
        element(Plot, { json: JSON.stringify(figure), className: "front" }),
        backdrop && element(Plot, { json: JSON.stringify(backdrop), className: "backdrop" }),
      ),
    );
  };
})(window.thetalab);
