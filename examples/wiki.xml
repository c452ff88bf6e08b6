<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="en">
<siteinfo><dbname>examplewiki</dbname><namespaces><namespace key="14">Category</namespace></namespaces></siteinfo>
<page><title>Titan (moon)</title><ns>0</ns><revision><id>1</id>
<text>{{Infobox planet|name=Titan}}'''Titan''' is the largest [[natural satellite|moon]] of [[Saturn]].&lt;ref&gt;A handbook.&lt;/ref&gt; It has a thick atmosphere.
[[Category:Moons]] [[Category:Articles with short description]]</text></revision></page>
<page><title>Mimas (moon)</title><ns>0</ns><revision><id>2</id>
<text>'''Mimas''' is a small [[moon]] of [[Saturn]] with one enormous crater.
[[Category:Moons]]</text></revision></page>
<page><title>Rhea (moon)</title><ns>0</ns><revision><id>3</id>
<text>'''Rhea''' is an icy [[moon]] of [[Saturn]], about {{convert|1530|km|mi}} wide.
[[Category:Moons]]</text></revision></page>
<page><title>Enceladus (moon)</title><ns>0</ns><revision><id>4</id>
<text>'''Enceladus''' is a bright [[moon]] of [[Saturn]] that sprays water into space.
[[Category:Moons]]</text></revision></page>
<page><title>Iapetus (moon)</title><ns>0</ns><revision><id>5</id>
<text>'''Iapetus''' is a [[moon]] of [[Saturn]] with one dark side.
[[Category:Moons]]</text></revision></page>
<page><title>Dione (moon)</title><ns>0</ns><revision><id>6</id>
<text>'''Dione''' is a [[moon]] of [[Saturn]] that is crossed by cliffs of ice.
[[Category:Moons]]</text></revision></page>
<page><title>Io (moon)</title><ns>0</ns><revision><id>7</id>
<text>'''Io''' is a volcanic [[moon]] of [[Jupiter]].
[[Category:Moons]]</text></revision></page>
<page><title>Europa (moon)</title><ns>0</ns><revision><id>8</id>
<text>'''Europa''' is a [[moon]] of [[Jupiter]] with an ocean under its crust.
[[Category:Moons]]</text></revision></page>
<page><title>Ganymede (moon)</title><ns>0</ns><revision><id>9</id>
<text>'''Ganymede''' is the largest [[moon]] of [[Jupiter]].
[[Category:Moons]]</text></revision></page>
<page><title>Callisto (moon)</title><ns>0</ns><revision><id>10</id>
<text>'''Callisto''' is a heavily cratered [[moon]] of [[Jupiter]].
[[Category:Moons]]</text></revision></page>
<page><title>Amalthea (moon)</title><ns>0</ns><revision><id>11</id>
<text>'''Amalthea''' is a small red [[moon]] of [[Jupiter]].
[[Category:Moons]]</text></revision></page>
<page><title>Loire</title><ns>0</ns><revision><id>12</id>
<text>The '''Loire''' is the longest [[river]] in [[France]].
[[Category:Rivers]]</text></revision></page>
<page><title>Seine</title><ns>0</ns><revision><id>13</id>
<text>The '''Seine''' is a [[river]] in [[France]] that passes through [[Paris]].
[[Category:Rivers]]</text></revision></page>
<page><title>Dordogne</title><ns>0</ns><revision><id>14</id>
<text>The '''Dordogne''' is a [[river]] in southwestern [[France]].
[[Category:Rivers]]</text></revision></page>
<page><title>Marne</title><ns>0</ns><revision><id>15</id>
<text>The '''Marne''' is a [[river]] in [[France]], east of the capital.
[[Category:Rivers]]</text></revision></page>
<page><title>Somme</title><ns>0</ns><revision><id>16</id>
<text>The '''Somme''' is a slow [[river]] in northern [[France]].
[[Category:Rivers]]</text></revision></page>
<page><title>Po</title><ns>0</ns><revision><id>17</id>
<text>The '''Po''' is the longest [[river]] in [[Italy]].
[[Category:Rivers of Italy]]</text></revision></page>
<page><title>Tiber</title><ns>0</ns><revision><id>18</id>
<text>The '''Tiber''' is a [[river]] in [[Italy]] that passes through [[Rome]].
[[Category:Rivers]]</text></revision></page>
<page><title>Arno</title><ns>0</ns><revision><id>19</id>
<text>The '''Arno''' is a [[river]] in [[Tuscany]], [[Italy]].
[[Category:Rivers]]</text></revision></page>
<page><title>Adige</title><ns>0</ns><revision><id>20</id>
<text>The '''Adige''' is a [[river]] in northern [[Italy]].
[[Category:Rivers]]</text></revision></page>
<page><title>Piave</title><ns>0</ns><revision><id>21</id>
<text>The '''Piave''' is a [[river]] in [[Italy]] that reaches the sea near [[Venice]].
[[Category:Rivers]]</text></revision></page>
<page><title>Volturno</title><ns>0</ns><revision><id>22</id>
<text>The '''Volturno''' is a [[river]] in southern [[Italy]].
[[Category:Rivers]]</text></revision></page>
<page><title>Aida</title><ns>0</ns><revision><id>23</id>
<text>'''''Aida''''' is an [[opera]] in four acts by [[Giuseppe Verdi]], first staged in 1871.
[[Category:Operas]]</text></revision></page>
<page><title>Rigoletto</title><ns>0</ns><revision><id>24</id>
<text>'''''Rigoletto''''' is an [[opera]] in three acts by [[Giuseppe Verdi]], first staged in 1851.
[[Category:Operas]]</text></revision></page>
<page><title>Nabucco</title><ns>0</ns><revision><id>25</id>
<text>'''''Nabucco''''' is an [[opera]] in four acts by [[Giuseppe Verdi]], first staged in 1842.
[[Category:Operas]]</text></revision></page>
<page><title>Otello</title><ns>0</ns><revision><id>26</id>
<text>'''''Otello''''' is an [[opera]] in four acts by [[Giuseppe Verdi]], first staged in 1887.
[[Category:Operas]]</text></revision></page>
<page><title>La traviata</title><ns>0</ns><revision><id>27</id>
<text>'''''La traviata''''' is an [[opera]] in three acts by [[Giuseppe Verdi]], first staged in 1853.
[[Category:Operas]]</text></revision></page>
<page><title>Tosca</title><ns>0</ns><revision><id>28</id>
<text>'''''Tosca''''' is an [[opera]] in three acts by [[Giacomo Puccini]], first staged in 1900.
[[Category:Operas]]</text></revision></page>
<page><title>Turandot</title><ns>0</ns><revision><id>29</id>
<text>'''''Turandot''''' is an [[opera]] in three acts by [[Giacomo Puccini]], first staged in 1926.
[[Category:Operas]]</text></revision></page>
<page><title>La bohème</title><ns>0</ns><revision><id>30</id>
<text>'''''La bohème''''' is an [[opera]] in four acts by [[Giacomo Puccini]], first staged in 1896.
[[Category:Operas]]</text></revision></page>
<page><title>Manon Lescaut</title><ns>0</ns><revision><id>31</id>
<text>'''''Manon Lescaut''''' is an [[opera]] in four acts by [[Giacomo Puccini]], first staged in 1893.
[[Category:Operas]]</text></revision></page>
<page><title>La rondine</title><ns>0</ns><revision><id>32</id>
<text>'''''La rondine''''' is an [[opera]] in three acts by [[Giacomo Puccini]], first staged in 1917.
[[Category:Operas]]</text></revision></page>
<page><title>Titan</title><ns>0</ns><revision><id>33</id>
<text>'''Titan''' may mean a moon or a giant. {{disambiguation}}</text></revision></page>
<page><title>Tevere</title><ns>0</ns><redirect title="Tiber"/><revision><id>34</id>
<text>#REDIRECT [[Tiber]]</text></revision></page>
<page><title>Category:Moons</title><ns>14</ns><revision><id>35</id>
<text>[[Category:Nature]]</text></revision></page>
<page><title>Category:Rivers</title><ns>14</ns><revision><id>36</id>
<text>[[Category:Nature]]</text></revision></page>
<page><title>Category:Rivers of Italy</title><ns>14</ns><revision><id>37</id>
<text>[[Category:Rivers]]</text></revision></page>
<page><title>Category:Operas</title><ns>14</ns><revision><id>38</id>
<text>[[Category:Arts]]</text></revision></page>
<page><title>Category:Articles with short description</title><ns>14</ns><revision><id>39</id>
<text>__HIDDENCAT__</text></revision></page>
</mediawiki>
