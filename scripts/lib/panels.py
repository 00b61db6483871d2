"""The look that the dashboards share, in the types of Grafana's Foundation SDK."""

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models import dashboard as kinds

SOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")
WINDOWS = ["5m", "15m", "1h", "6h", "1d"]


def board(uid: str, title: str, description: str) -> dashboard.Dashboard:
    """Returns an empty dashboard with the variables that its queries use."""
    # Reviews are too rare for Grafana's own rate interval, which may hold none.
    window = (
        dashboard.CustomVariable("window")
        .label("Averaged over")
        .values(",".join(WINDOWS))
        .current(kinds.VariableOption(text="15m", value="15m"))
    )
    return (
        dashboard.Dashboard(title)
        .uid(uid)
        .description(description)
        .tags(["precedent"])
        .time("now-6h", "now")
        .refresh("1m")
        .tooltip(kinds.DashboardCursorSync.CROSSHAIR)
        .link(
            dashboard.DashboardLink("Precedent")
            .type(kinds.DashboardLinkType.DASHBOARDS)
            .tags(["precedent"])
            .include_vars(True)
            .keep_time(True)
        )
        .with_variable(dashboard.DatasourceVariable("datasource").label("Prometheus").type("prometheus"))
        .with_variable(label_variable("namespace"))
        .with_variable(label_variable("release"))
        .with_variable(window)
    )


def label_variable(label: str) -> dashboard.QueryVariable:
    """Returns a variable for a label. Its "All" also matches series without the label, as outside Kubernetes."""
    return (
        dashboard.QueryVariable(label)
        .label(label.capitalize())
        .datasource(SOURCE)
        .query(f"label_values(precedent_build_info, {label})")
        .refresh(kinds.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .include_all(True)
        .all_value(".*")
        .current(kinds.VariableOption(text="All", value="$__all"))
    )


def number(title: str, description: str, unit: str, query: str) -> stat.Panel:
    """Returns a panel with one figure, a sixth of the page wide."""
    return (
        stat.Panel()
        .title(title)
        .description(description)
        .datasource(SOURCE)
        .unit(unit)
        .span(4)
        .height(4)
        .color_mode(options.BigValueColorMode.NONE)
        .graph_mode(options.BigValueGraphMode.NONE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .no_value("none")
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
    )


def graph(title: str, description: str, unit: str, queries: dict[str, str], stacked: bool = False) -> timeseries.Panel:
    """Returns a graph that is half the page wide. `queries` maps each legend to its query."""
    legend = common.VizLegendOptions().show_legend(True).placement(options.LegendPlacement.BOTTOM)
    panel = (
        timeseries.Panel()
        .title(title)
        .description(description)
        .datasource(SOURCE)
        .unit(unit)
        .min(0)
        .span(12)
        .height(8)
        .legend(legend.display_mode(options.LegendDisplayMode.LIST))
        .tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI).sort(options.SortOrder.DESCENDING))
    )
    if stacked:
        panel.fill_opacity(50).stacking(common.StackingConfig().mode(options.StackingMode.NORMAL))
    for index, (name, query) in enumerate(queries.items()):
        panel.with_target(prometheus.Dataquery().ref_id(chr(ord("A") + index)).expr(query).legend_format(name).range())
    return panel
