// A Plotly figure with its exports.
window.thetalab = window.thetalab || {};

(function (thetalab) {
  const element = React.createElement;
  // The one graph configuration. Plotly's own toolbar has a button that sends the chart to its cloud.
  const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true, showTips: false };
  // Three times the 96 pixels an inch of a screen: about 300 dpi at the size shown.
  const PRINT_SCALE = 3.125;
  const ignore = () => {};

  thetalab.Figure = ({ figure, print, name, label, minHeight, children }) => {
    const holder = React.useRef(null);
    function save(format) {
      const { clientWidth: width, clientHeight: height } = holder.current;
      const page = structuredClone({ data: figure.data, layout: { ...figure.layout, ...print } });
      Plotly.downloadImage(page, { format, filename: name, width, height, scale: format === "png" ? PRINT_SCALE : 1 });
    }
    const button = (format) =>
      element(
        "button",
        { className: "quiet", "aria-label": `Download ${label} as ${format.toUpperCase()}`, onClick: () => save(format) },
        format.toUpperCase(),
      );
    return element(
      "figure",
      { className: "figure" },
      element("figcaption", null, children, button("svg"), button("png")),
      element(
        "div",
        { className: "plot", ref: holder, role: "img", "aria-label": label, style: { minHeight } },
        element(dash_core_components.Graph, { figure, config: CONFIG, responsive: true, setProps: ignore }),
      ),
    );
  };
})(window.thetalab);
