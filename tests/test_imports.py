import grimp
import networkx as nx


def test_no_module_imports_itself_through_others_even_inside_a_function_or_for_types():
    package = grimp.build_graph("tutorloop", cache_dir=None)
    imports = nx.DiGraph({name: package.find_modules_directly_imported_by(name) for name in package.modules})

    assert imports.has_edge("tutorloop.registry.catalogue", "tutorloop.registry.backend")
    assert [cycle for cycle in nx.strongly_connected_components(imports) if len(cycle) > 1] == []
