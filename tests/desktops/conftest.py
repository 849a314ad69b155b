"""The desktops beside GNOME."""

import pytest

from support.other_desktops import Plasma, Sway


def logged_in(kind, user, request):
    desktop = kind(user, request.node.name)
    yield desktop
    desktop.shot(f"{request.node.name}.png")


@pytest.fixture(params=[Sway, Plasma])
def each(user, request):
    yield from logged_in(request.param, user, request)


@pytest.fixture
def sway(user, request):
    yield from logged_in(Sway, user, request)


@pytest.fixture
def plasma(user, request):
    yield from logged_in(Plasma, user, request)
