"""The colours of `templates/report.css`, for the charts, documents and workbooks."""

INK, MUTED, RULE, WASH = "#1c2733", "#566372", "#dde3ea", "#f4f7fa"
DEEP, WARN, WARN_WASH, WHITE = "#143c66", "#8a4b00", "#fff6e8", "#ffffff"

# Each is a fill, and the colour of text on it.
SHADES = [
    *((fill, INK) for fill in ("#fbfcfe", "#eef4fa", "#dfeaf6", "#cbdef0", "#b3cfe9", "#97bde0")),
    ("#78a8d4", INK),
    *((fill, WHITE) for fill in ("#3874ad", "#245d97", DEEP)),
]
TONES = [
    ("#17614a", WHITE),
    ("#d8efe4", "#14523f"),
    ("#e9eef4", "#33414f"),
    ("#fde8cf", "#7a3f00"),
    ("#9c2b23", WHITE),
]
