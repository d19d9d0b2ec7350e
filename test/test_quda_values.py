"""What QUDA (9521952) measures on the shipped configuration after each smearing.

Its Polyakov loop is divided by 3 here. The charge is that of QUDA's links, with the trace removed from the
field strength, which this version of QUDA leaves in.
"""

from support.compare import TOLERANCE, assert_close
from support.program import SHIPPED_CONFIGURATION

COLUMNS = {
    "plaquette": ("total", "spatial", "temporal"),
    "polyakov": ("re", "im"),
    "topology": ("energy", "charge"),
}
QUDA = {
    "": (
        (0.587245992897059, 0.588148546838019, 0.586343438956099),
        (0.00259177442180334, 0.0119016281497446),
        (2.01083645424702, 0.15202055374951),
    ),
    '<ape alpha="0.5" steps="10" links="all"/>': (
        (0.995626739264896, 0.995977913512623, 0.995275565017169),
        (0.0724014987840729, 0.0876643223279184),
        (0.123788575723662, -0.00335341331920172),
    ),
    '<stout rho="0.1" steps="10"/>': (
        (0.821661206157276, 0.994168475583607, 0.649153936730945),
        (0.00259177442180334, 0.0119016281497446),
        (0.924361888651838, -0.0649400462365421),
    ),
    '<stout rho="0.1" steps="6" links="all"/>': (
        (0.990987315278469, 0.991369917678871, 0.990604712878067),
        (0.0556747990735182, 0.0787940954768343),
        (0.223372922214044, -0.0148470996344325),
    ),
    '<stout rho="0.06" epsilon="0.06" steps="4" links="all"/>': (
        (0.965490455321701, 0.966030098673032, 0.964950811970369),
        (0.0235717066748173, 0.0526119351900429),
        (0.621524497910748, -0.0533831068668483),
    ),
    '<hyp alpha1="0.75" alpha2="0.6" alpha3="0.3" steps="2"/>': (
        (0.987445852679972, 0.987621281953823, 0.987270423406121),
        (0.0516437740825146, 0.0776728212379514),
        (0.241162433497458, -0.00971820090485345),
    ),
    '<flow time="0.4" step="0.02"/>': (
        (0.977146767916886, 0.977658562635238, 0.976634973198535),
        (0.0407800295935181, 0.0626696511911853),
        (0.423257241126275, -0.0336691594126521),
    ),
    '<flow time="0.4" step="0.02" action="symanzik"/>': (
        (0.985592677700279, 0.985977862458292, 0.985207492942267),
        (0.046911286889431, 0.070091701248677),
        (0.32264484746544, -0.0233937222354448),
    ),
    '<ape alpha="0.5" steps="20"/>': (
        (0.823696502940763, 0.998926018710389, 0.648466987171138),
        (0.00259177442180334, 0.0119016281497446),
        (0.850895982585202, -0.0235296533154825),
    ),
}


def test_quda_values(on_device, precision):
    stages = "".join(f"<branch>{smearing}<plaquette/><polyakov/><topology/></branch>" for smearing in QUDA)
    outcome = on_device.run(stages, SHIPPED_CONFIGURATION, "--precision", precision)
    for column, (event, keys) in enumerate(COLUMNS.items()):
        found = [[record[key] for key in keys] for record in outcome.events(event)]
        assert_close(found, [row[column] for row in QUDA.values()], TOLERANCE[precision], event)
